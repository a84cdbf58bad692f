"""The engines that hold rows, behind one small interface."""
