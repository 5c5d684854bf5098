#!/bin/bash
# Compiles the C behind the built-in corpus to LLVM IR, as `slotwise extract` would.
# Usage: tools/harvest/compile.sh WORK [PACKAGE...]     (Debian 12, with clang-22 and dpkg-dev)
# The IR lands in WORK/ir/PACKAGE. No audio, speech or image codec, and no FFT library, is compiled.
set -euo pipefail
shopt -s extglob nullglob
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1" && work=$(cd "$1" && pwd) && shift
source "$here/fetch.sh"

# build VARIANT 'FLAGS' FILE... passes over the files that need a configured tree, and counts them.
build() {
	local variant=$1 flags=$2 file skipped=0
	shift 2
	for file; do
		# shellcheck disable=SC2086
		clang-22 --target=x86_64-linux-gnu -O3 -fno-vectorize -fno-slp-vectorize -fno-math-errno -std=gnu11 -w \
			-Wno-implicit-function-declaration -Wno-implicit-int -DNDEBUG -I"$work/stubs" $flags \
			-S -emit-llvm "$file" -o "$out/${file//\//.}$variant.ll" 2>/dev/null || skipped=$((skipped + 1))
	done
	echo "$package$variant: $(($# - skipped)) of $# files"
}

unrolled="-mllvm -unroll-threshold=1000 -mllvm -unroll-partial-threshold=160"
mkdir -p "$work/stubs"
echo '#define HAVE_INLINE 1' >"$work/stubs/config.h"

# The last three are not permissively licensed. They are never embedded, and serve as unseen code.
[ $# -gt 0 ] || set -- signal bearssl chipmunk cminpack erfa gf-complete libfixmath libtomcrypt liquid-dsp musl openblas superlu gsl libfec nettle
for package; do
	out=$work/ir/$package && mkdir -p "$out"
	if [ "$package" = signal ]; then cd "$here/signal"; else fetch "$package" && cd "$work/src/$package"; fi
	case $package in
	signal)
		for format in FLOAT Q15 Q31; do
			for order in 4 6 10 16; do
				build "@$format-$order" "-D$format -DORDER=$order" *.c
			done
			build "@$format-8-fast" "-D$format -DORDER=8 -ffast-math -DRESTRICT=restrict" *.c
			build "@$format-5-exact" "-D$format -DORDER=5 -ffp-contract=off -fwrapv -DRESTRICT=restrict" *.c
			for order in 7 12 24; do
				build "@$format-$order-unrolled" "-D$format -DORDER=$order $unrolled" *.c
			done
		done ;;
	bearssl) build "" "-Iinc -Isrc" src/int/i{15,31,32,62}_{mont,mul,mod,add,sub,ninv}*.c src/ec/ec_{c25519,p256}_m*.c src/hash/{ghash_ctmul*,md5,sha*}.c \
		src/symcipher/{aes_{big,small}_{enc,dec},aes_ct?(64)?(_enc|_dec),chacha20_ct,des_{ct,tab,support},poly1305_ctmul*}.c src/kdf/shake.c ;;
	chipmunk) build "" -Iinclude src/cp!(Hasty*|SpaceDebug|Array|HashSet).c ;;
	cminpack) build "" -I. !(*_).c ;;
	erfa) build "" -Isrc src/!(t_*|erfa*).c ;;
	gf-complete) build "" -Iinclude src/gf_w{4,8,16,32,64,128}.c ;;
	libfixmath) build "" "" libfixmath/fix16?(_exp|_sqrt|_trig).c ;;
	libtomcrypt) build "" "-Isrc/headers -DLTC_SOURCE -DLTC_SMALL_CODE -DLTC_NO_ASM -DLTC_NO_TEST" src/ciphers/!(*tab*).c src/ciphers/{aes/aes,twofish/twofish}.c \
		src/misc/{adler32,crc32}.c src/mac/poly1305/poly1305.c src/stream/{rc4/rc4,sober128/sober128}_stream.c ;;
	liquid-dsp) build "" "-I. -Iinclude -fcx-limited-range" \
		src/{agc,channel,equalization,filter,matrix,modem,multichannel,nco,optim,random,utility}/src/!(*.proto|*.*).c \
		src/{dotprod,vector}/src/!(*.proto|*.mmx|*.sse*|*.av*|*.neon).c src/math/src/{poly?(c)f,math.*,windows}.c \
		src/fec/src/{crc,fec_{golay2412,hamming*,secded*,rep?},interleaver,sumproduct}.c ;;
	musl) make -s ARCH=x86_64 obj/include/bits/alltypes.h
		build "" "-D_XOPEN_SOURCE=700 -nostdinc -Iarch/x86_64 -Iarch/generic -Isrc/include -Isrc/internal -Iobj/include -Iinclude" \
			src/math/{__{sin,cos,tan}?(df),?(a){sin,cos,tan}?(h)?(f),erf?(f),exp?(2|m1)?(f),log?(2|10|1p)?(f),j[01]?(f),lgamma?(f)_r,tgamma,pow?(f),cbrt?(f),sqrt?(f),hypot}.c src/crypt/crypt_des.c ;;
	openblas)
		build "" "-I$here/openblas" kernel/generic/{dot,ger,zger,geadd,zgeadd,?(z)gemm_beta,symv_k,?(z)gemmkernel_2x2,?(z)trmmkernel_{2x2,4x4},trmmkernel_{4x8,8x2,8x4,16x2},?(z)gemm_small_matrix_kernel_n?,?(z)gemm_{n,t}copy_4,zgemm3m_ncopy_4,zomatcopy_*,zimatcopy_cn,trsm_kernel_??,ztrsm_lncopy_2}.c \
			kernel/arm/?(z){asum,axpby,axpy,dot,gemv_?,nrm2,rot,scal,symv_?}.c kernel/x86_64/[sdcz]{gemv_?_4,symv_?,axpy,dot,scal}.c ;;
	superlu) build "" -ISRC CBLAS/[sc]*.c SRC/{smyblas2,cmyblas2,scomplex,[sc]sp_blas2,[sc]panel_bmod,[sc]column_bmod,[sc]gsrfs}.c ;;
	gsl) mkdir -p gsl && cp -u !(gsl)/gsl_*.h gsl_*.h gsl/
		build "" "-I. -DGSL_RANGE_CHECK=0" {interpolation,ode-initval2,poly,fit,filter,eigen,bspline,complex}/!(test*|*_source).c cblas/[sc]!(test*).c specfunc/[a-e]*.c ;;
	libfec) build "" "" {viterbi*_port,dotprod_port,peakval_port,sumsq_port,{de,en}code_rs_{8,char,int}}.c ;;
	nettle) build "" "-I. -DHAVE_ALLOCA_H -include alloca.h -include stdint.h" {aes-{en,de}crypt-internal,umac-{nh,nh-n,l3,poly64,poly128},poly1305-internal,salsa20-core-internal,sha3-permute,gost28147,gosthash94,camellia-crypt-internal,streebog,arctwo,md2}.c ;;
	*) echo "unknown package $package" >&2 && exit 1 ;;
	esac
done
