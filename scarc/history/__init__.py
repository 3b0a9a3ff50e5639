"""Where runs are kept between calls."""
