"""What a run gives back: tables, predictions and the saved file."""
