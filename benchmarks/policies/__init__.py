"""Hidden policies for the learning benchmark. Arguments are text to judge: never run them."""
