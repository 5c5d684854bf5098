project('checksum', 'c')
assert(meson.get_compiler('c').get_id() == 'clang')
executable('program', 'main.c', 'checksum.c')
