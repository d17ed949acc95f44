"""What needs a pretrained model."""
