-- A trial's row is just large enough to be compressed, and a ranking unpacked it for every key that it read.
ALTER TABLE store.trial SET (toast_tuple_target = 8160);
