#define MODULUS 251
unsigned checksum(const char *text);
