"""What each statistics command shows, as a `View`. One module for each command."""
