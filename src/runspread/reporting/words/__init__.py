"""Every sentence about a test. Each is made from the axes that the test used."""
