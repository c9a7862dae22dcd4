"""One model interface, its back ends and the reply cache."""
