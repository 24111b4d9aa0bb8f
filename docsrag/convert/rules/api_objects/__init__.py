"""The rules that make a section of each function, class, option or setting."""
