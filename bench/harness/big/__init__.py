"""A large cluster: a real etcd and API server, filled with generated objects."""
