#!/bin/bash
# Compiles the C on which the move policy is trained and validated, from Debian's source packages.
# Usage: llvm/hexagon/train/programs.sh WORK     (Debian 12, with clang-22, llvm-22 and dpkg-dev)
# WORK/train gets modules to train on. WORK/validate gets whole programs of other libraries, for validate.py.
set -euo pipefail
shopt -s extglob
here=$(cd "$(dirname "$0")" && pwd) && root=$here/../../..
mkdir -p "$1"/{train,validate,src,stubs} && work=$(cd "$1" && pwd)
clang=(clang-22 --target=hexagon-unknown-linux-musl -mcpu=hexagonv67 -O2 -ffreestanding -fno-pic -w -nostdlibinc -S -emit-llvm)
source "$root/tools/harvest/fetch.sh"

# train NAME 'FLAGS' FILE... links the files into one module. musl's headers for 32-bit Arm stand in for Hexagon's.
train() {
	local name=$1 flags=$2 file i=100 musl=$work/src/musl
	shift 2
	for file; do
		# shellcheck disable=SC2086
		"${clang[@]}" $flags -DNDEBUG -I"$musl"/{arch/arm,arch/generic,obj/include,include} "$file" -o "$work/part$((i++)).ll"
	done
	llvm-link-22 -S "$work"/part*.ll -o "$work/train/$name.ll" && rm "$work"/part*.ll
}

for package in musl bearssl cjson libfixmath libyaml; do fetch $package; done
cd "$work/src/musl" && make -s ARCH=arm obj/include/bits/{alltypes,syscall}.h
echo "#define a_cas __sync_val_compare_and_swap" >arch/arm/atomic_arch.h
train musl "-D_XOPEN_SOURCE=700 -Isrc/include -Isrc/internal" src/string/{mem{chr,cmp,mem,move,rchr,ccpy},str{cspn,str,verscmp,ncmp,lcpy,spn,chrnul},wcsstr}.c \
	src/stdlib/{qsort,bsearch,atoi}.c src/search/{tsearch,tdelete}.c src/regex/{fnmatch,regexec}.c src/crypt/crypt_{des,blowfish}.c \
	src/time/__{secs_to_tm,year_to_secs}.c src/multibyte/{mbsrtowcs,wcrtomb}.c src/network/{inet_pton,dn_comp,dn_expand}.c src/math/{fmodf,sqrtf,remquof,expm1f,atanf}.c
cd "$work/src/bearssl"
train bearssl "-Iinc -Isrc -DBR_ENABLE_INTRINSICS=0" src/int/i{15,31}_{mont*,muladd,mulacc,add,decode,encode,rshift}.c src/hash/{ghash_ctmul,md5,sha1,sha2small}.c \
	src/symcipher/{aes_small_{enc,dec},aes_ct,aes_ct_enc}.c src/codec/pem{enc,dec}.c
cd "$work/src/cjson" && train cjson "" cJSON.c
cd "$work/src/libfixmath" && train libfixmath -DFIXMATH_NO_CACHE libfixmath/fix16?(_exp|_sqrt|_trig|_str).c
cd "$work/src/libyaml" && train libyaml -Iinclude src/{reader,writer,loader}.c
cd "$root/tools/harvest/signal"
train signal-q15 "-DQ15 -DORDER=6" *.c
train signal-float "-DFLOAT -DORDER=4 -DRESTRICT=restrict" *.c
cd "$root/examples/hexagon"
for file in */*.c; do train "$(basename "$file" .c)" "" "$file"; done

# PACKAGE.c or PACKAGE-NAME.c drives the library of that name, in one translation unit with no C library.
touch "$work"/stubs/{assert,ctype,errno,stdio,stdlib,string,empty}.h
cd "$work/src"
for driver in "$here"/drivers/*.c; do
	name=$(basename "$driver" .c) && package=${name%-*} && fetch "$package"
	case $package in
	libtommath) cat libtommath/bn_*mp_*.c libtommath/bn_cutoffs.c >libtommath/everything.c ;;
	zlib) sed -i '1i #pragma once' zlib/inf*.h ;;
	esac
	"${clang[@]}" -DMBEDTLS_CONFIG_FILE='"empty.h"' -include "$here/drivers/support.h" -I"$work/stubs" -I"$package"{,/include} "$driver" -o - |
		opt-22 -S -passes=internalize,globaldce -internalize-public-api-list=main -o "$work/validate/$name.ll"
done
