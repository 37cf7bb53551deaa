"""One folder for every platform: each target's code for one field, joined so that the preprocessor chooses."""
