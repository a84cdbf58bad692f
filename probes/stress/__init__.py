"""The study behind `stress`: plant leakers, measure what they do, and detect them blind."""
