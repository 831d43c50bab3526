"""Report -> outputs. A renderer sees nothing but the Report, and returns its file's contents."""
