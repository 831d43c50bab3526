"""Report -> text. A renderer sees nothing but the Report, and returns a string."""
