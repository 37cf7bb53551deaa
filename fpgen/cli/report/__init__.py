"""What `fpgen bench` and `fpgen explain` print."""
