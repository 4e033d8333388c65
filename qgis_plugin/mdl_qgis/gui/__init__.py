"""What only the desktop shows: the dialogs' widgets, the preview, and the offer of the accelerator."""
