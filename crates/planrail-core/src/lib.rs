//! Plans, the rules that steer them and the view that shows them, with no I/O.
