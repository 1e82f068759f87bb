"""The panel, with one file for each tab and for each part of one."""
