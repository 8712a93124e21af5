//! Sets planrail up in terminal agents, checks that, and undoes it.
