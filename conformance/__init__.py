"""Runs real OpenCL software with and without clshim, and compares it test by test."""
