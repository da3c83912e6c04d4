"""Expression matrices and two-class data sets: value types, construction and scaling."""
