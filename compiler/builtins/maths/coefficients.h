/* Written by scripts/fit_polynomials.py. Coefficients go from the lowest power up. Errors are
 * relative to what the series serves, for these rounded coefficients in exact arithmetic. */
#pragma once

/* clang-format off */
#if IS_FLOAT
/* Sums of positive parts, so that an infinity or a zero keeps its sign in a product. */
#define PI_1 0x1.921fb4p+1
#define PI_2 0x1.4442dp-23
#define PI_3 0x1.84698ap-47
#define LN2_1 0x1.62e42ep-1
#define LN2_2 0x1.efa39ep-25
#define LOG2_E_1 0x1.715476p+0
#define LOG2_E_2 0x1.4ae0cp-26
#define LOG2_10_1 0x1.a934fp+1
#define LOG2_10_2 0x1.2f346ep-24
#define LOG10_2_1 0x1.344134p-2
#define LOG10_2_2 0x1.09f7ap-26
/* The bits of 2 / pi, from 64 before the point. */
#define TWO_OVER_PI_BITS 0x0000000000000000UL, 0xa2f9836e4e441529UL, 0xfc2757d1f534ddc0UL, \
    0xdb6295993c439041UL, 0xfe5163abdebbc561UL
/* 2 / pi as three doubles, and without the bits that give whole turns from 2^74 on. */
#define TWO_OVER_PI_PARTS 0x3fe45f306e000000UL, 0xbdfb1bbead603d8bUL, 0x3a9f47d4d377036eUL
#define TWO_OVER_PI_FAR_PARTS 0x3cb529fc27000000UL, 0x3ad5f47d4d377037UL, 0xb763ad4cd8778df8UL
/* (2.718^x - 1) / x on [-0.3466, 0.3466]; error below 2^-28.0 */
#define EXP_SERIES 0x1p+0, 0x1.fffffcp-2, 0x1.555492p-3, 0x1.55587ap-5, 0x1.12396ep-7, 0x1.6a93p-10
/* (2^x - 1) / x on [-0.5001, 0.5001]; error below 2^-27.9 */
#define EXP2_SERIES 0x1.62e43p-1, 0x1.ebfbe2p-3, 0x1.c6af9ep-5, 0x1.3b2ac6p-7, 0x1.5ef5a6p-10, \
    0x1.42fc26p-13
/* (10^x - 1) / x on [-0.1505, 0.1505]; error below 2^-28.1 */
#define EXP10_SERIES 0x1.26bb1cp+1, 0x1.535244p+1, 0x1.046fbp+1, 0x1.2bdf0ep+0, 0x1.155aeep-1, \
    0x1.a21064p-3
/* (e^x - 1 - x) / x^2 on [-0.3466, 0.3466]; error below 2^-25.8 */
#define EXPM1_SERIES 0x1.fffffep-2, 0x1.5554bp-3, 0x1.5557aap-5, 0x1.1229bcp-7, 0x1.6ad2e6p-10
/* (sinh(r) - r) / r^3 in x = r^2 on [0, 0.1202]; error below 2^-26.1 */
#define SINH_SERIES 0x1.5554bp-3, 0x1.122798p-7
/* (cosh(r) - 1) / r^2 in x = r^2 on [0, 0.1202]; error below 2^-33.2 */
#define COSH_SERIES 0x1p-1, 0x1.5554e6p-5, 0x1.6d4f3cp-10
/* (2^x - 1) / x on [-0.5001, 0.5001]; error below 2^-23.2 */
#define ROUGH_EXP2_SERIES 0x1.62e42ap-1, 0x1.ebf9bcp-3, 0x1.c6b63ap-5, 0x1.3ce996p-7, 0x1.5c1b78p-10
/* (tanh(r) - r) / r^3 in x = r^2 on [0, 0.3164]; error below 2^-24.3 */
#define TANH_SERIES -0x1.555422p-2, 0x1.10c636p-3, -0x1.ae99e2p-5, 0x1.09e9d6p-6
/* (1 + x)^(-1/3) on [-0.2929, 0.4142]; error below 2^-14.6 */
#define CBRT_SERIES 0x1.fffceep-1, -0x1.54e428p-2, 0x1.cb7f1cp-3, -0x1.82e27ap-3, 0x1.06e24ep-3
/* (log(1 + x) - x) / x^2 on [-0.2929, 0.4142]; error below 2^-24.9 */
#define LOG_SERIES -0x1.fffffap-2, 0x1.5556f4p-2, -0x1.0004c8p-2, 0x1.98d2dcp-3, -0x1.5352fcp-3, \
    0x1.31786ap-3, -0x1.255294p-3, 0x1.66e522p-4
/* log2(1 + x) / x on [-0.2929, 0.4142]; error below 2^-22.2 */
#define ROUGH_LOG2_SERIES 0x1.715474p+0, -0x1.715528p-1, 0x1.ec7a62p-2, -0x1.70ea62p-2, 0x1.25b76ap-2, \
    -0x1.fc5a04p-3, 0x1.e24edcp-3, -0x1.3202b4p-3
/* (atanh(r) - r) / r^3 * 2 / log(2) in x = r^2 on [0, 0.02944]; error below 2^-30.1 */
#define POW_SERIES 0x1.ec70d2p-1, 0x1.274cap-1, 0x1.b93ea2p-2
/* (sin(r) - r) / r^3 in x = r^2 on [0, 2.492]; error below 2^-26.1 */
#define WIDE_SIN_SERIES -0x1.55554cp-3, 0x1.110ed4p-7, -0x1.9f6f1ep-13, 0x1.5da276p-19
/* (sin(r) - r) / r^3 in x = r^2 on [0, 0.623]; error below 2^-27.8 */
#define SIN_SERIES -0x1.555544p-3, 0x1.1106c6p-7, -0x1.991c28p-13
/* (cos(r) - 1) / r^2 in x = r^2 on [0, 0.623]; error below 2^-32.8 */
#define COS_SERIES -0x1p-1, 0x1.55554ap-5, -0x1.6c0c2p-10, 0x1.99e42cp-16
/* (asin(r) - r) / r^3 in x = r^2 on [0, 0.3164]; error below 2^-25.2 */
#define ASIN_SERIES 0x1.555728p-3, 0x1.3296f6p-4, 0x1.7e767ep-5, 0x1.2f4c0cp-6, 0x1.a3758ap-5
/* (atan(r) - r) / r^3 in x = r^2 on [0, 1]; error below 2^-25.6 */
#define ATAN_SERIES -0x1.5554dcp-2, 0x1.9978ecp-3, -0x1.230a9ep-3, 0x1.b4df64p-4, -0x1.35533cp-4, \
    0x1.61f66ap-5, -0x1.0c23dcp-6, 0x1.7ec388p-9
/* erf(r) / r in x = r^2 on [0, 16]; error below 2^-23.9 */
#define ERF_SERIES 0x1.20dd74p+0, 0x1.a50efap-3, 0x1.bef91ep-5, 0x1.1d7a6ep-8, 0x1.2dc072p-12, \
    0x1.e404dap-20
#define ERF_SERIES_DIVISOR 1, 0x1.07f444p-1, 0x1.ec5f1p-4, 0x1.08ec3cp-6, 0x1.5109a4p-10, 0x1.2b3696p-15
/* erfc(x) * e^(x^2) on [0, 10.5]; error below 2^-24.8 */
#define ERFC_SERIES 0x1p+0, 0x1.3d5b16p+0, 0x1.773418p-1, 0x1.d68992p-3, 0x1.0d707ep-5
#define ERFC_SERIES_DIVISOR 1, 0x1.2f1c4ap+1, 0x1.33d2cap+1, 0x1.53debcp+0, 0x1.a10764p-2, 0x1.dd9042p-5
/* (1 / gamma(1 + x) - 1) / x on [-0.5, 0.5]; error below 2^-25.5 */
#define GAMMA_SERIES 0x1.2788dp-1, -0x1.4fcf4p-1, -0x1.5817ccp-5, 0x1.55125ep-3, -0x1.59892ep-5, \
    -0x1.3b989ap-7, 0x1.d1ad26p-8, -0x1.20c19ap-10
/* gamma(r) * e^r / r^(r - 1/2) in x = 1 / r on [0, 0.07143]; error below 2^-32.9 */
#define STIRLING_SERIES 0x1.40d932p+1, 0x1.abcc36p-3, 0x1.1d5a64p-7, -0x1.bdba94p-8
#else
/* Sums of positive parts, so that an infinity or a zero keeps its sign in a product. */
#define PI_1 0x1.921fb54442d18p+1
#define PI_2 0x1.1a62633145c06p-53
#define PI_3 0x1.c1cd129024e09p-106
#define LN2_1 0x1.62e42fefa39efp-1
#define LN2_2 0x1.abc9e3b39803fp-56
#define LOG2_E_1 0x1.71547652b82fep+0
#define LOG2_E_2 0x1.777d0ffda0d24p-56
#define LOG2_10_1 0x1.a934f0979a371p+1
#define LOG2_10_2 0x1.7f2495fb7fa6dp-53
#define LOG10_2_1 0x1.34413509f79fep-2
#define LOG10_2_2 0x1.e623e2566b02ep-55
/* The bits of 2 / pi, from 64 before the point. */
#define TWO_OVER_PI_BITS 0x0000000000000000UL, 0xa2f9836e4e441529UL, 0xfc2757d1f534ddc0UL, \
    0xdb6295993c439041UL, 0xfe5163abdebbc561UL, 0xb7246e3a424dd2e0UL, 0x06492eea09d1921cUL, \
    0xfe1deb1cb129a73eUL, 0xe88235f52ebb4484UL, 0xe99c7026b45f7e41UL, 0x3991d639835339f4UL, \
    0x9c845f8bbdf9283bUL, 0x1ff897ffde05980fUL, 0xef2f118b5a0a6d1fUL, 0x6d367ecf27cb09b7UL, \
    0x4f463f669e5fea2dUL, 0x7527bac7ebe5f17bUL, 0x3d0739f78a5292eaUL, 0x6bfb5fb11f8d5d08UL, \
    0x56033046fc7b6babUL
/* (2.718^x - 1) / x on [-0.3466, 0.3466]; error below 2^-56.4 */
#define EXP_SERIES 0x1p+0, 0x1.000000000000ap-1, 0x1.5555555555537p-3, 0x1.5555555550a4cp-5, \
    0x1.111111111866ep-7, 0x1.6c16c1834b5f6p-10, 0x1.a01a0180b3e5ep-13, 0x1.a0199d1818e0bp-16, \
    0x1.71de5a185037dp-19, 0x1.28aa4c567bbc4p-22, 0x1.aed3c985f5c1ap-26
/* (2^x - 1) / x on [-0.5001, 0.5001]; error below 2^-57.1 */
#define EXP2_SERIES 0x1.62e42fefa39efp-1, 0x1.ebfbdff82c599p-3, 0x1.c6b08d704a088p-5, \
    0x1.3b2ab6fba1749p-7, 0x1.5d87fe78c5bbep-10, 0x1.4309130b48f76p-13, 0x1.ffcbfba229ad5p-17, \
    0x1.62bfcf0d7c8d8p-20, 0x1.b526b6cd66afbp-24, 0x1.e61058decd0dp-28, 0x1.e725465fd628bp-32
/* (10^x - 1) / x on [-0.1505, 0.1505]; error below 2^-57.3 */
#define EXP10_SERIES 0x1.26bb1bbb55516p+1, 0x1.53524c73cea6fp+1, 0x1.0470591de2b7cp+1, \
    0x1.2bd7609fd66bdp+0, 0x1.1429ffd21086ep-1, 0x1.a7ed709c6e2edp-3, 0x1.16e4df1bf787ap-4, \
    0x1.411666b39fb6fp-6, 0x1.48995d184f597p-8, 0x1.2f6b7812ae9p-10, 0x1.f868e84bfec5p-13
/* (e^x - 1 - x) / x^2 on [-0.3466, 0.3466]; error below 2^-55.1 */
#define EXPM1_SERIES 0x1.0000000000005p-1, 0x1.5555555555566p-3, 0x1.55555555524d3p-5, \
    0x1.1111111111c3dp-7, 0x1.6c16c17e12969p-10, 0x1.a01a018d5fa6p-13, 0x1.a019a9daebb23p-16, \
    0x1.71de684a7c82cp-19, 0x1.289f97e0151adp-22, 0x1.ae853c3f20981p-26
/* (sinh(r) - r) / r^3 in x = r^2 on [0, 0.1202]; error below 2^-61.6 */
#define SINH_SERIES 0x1.5555555555559p-3, 0x1.111111110f624p-7, 0x1.a01a01b0250cdp-13, \
    0x1.71ddf79e13c59p-19, 0x1.af601c7e759cbp-26
/* (cosh(r) - 1) / r^2 in x = r^2 on [0, 0.1202]; error below 2^-58.0 */
#define COSH_SERIES 0x1.000000000000bp-1, 0x1.5555555550254p-5, 0x1.6c16c1854309ep-10, \
    0x1.a019978077b76p-16, 0x1.28af860d3d41bp-22
/* (1 + x)^(-1/3) on [-0.2929, 0.4142]; error below 2^-14.6 */
#define CBRT_SERIES 0x1.fffcee579b838p-1, -0x1.54e427b4cbb22p-2, 0x1.cb7eab2b6330ep-3, \
    -0x1.82e2b378fe102p-3, 0x1.06e67b41e3512p-3
/* (atanh(r) - r) / r^3 in x = r^2 on [0, 0.02944]; error below 2^-59.5 */
#define LOG_SERIES 0x1.5555555555592p-2, 0x1.999999997ff62p-3, 0x1.24924941db5bcp-3, \
    0x1.c71c521a08d29p-4, 0x1.74663ba6b4b4dp-4, 0x1.39a20b4f8b465p-4, 0x1.2f0254b38d9ebp-4
/* (atanh(r) - r) / r^3 * 2 / log(2) in x = r^2 on [0, 0.02944]; error below 2^-66.5 */
#define POW_SERIES 0x1.ec709dc3a03fdp-1, 0x1.2776c50ef9e6dp-1, 0x1.a61762a730053p-2, \
    0x1.484b14361a284p-2, 0x1.0c9a5e4e627c9p-2, 0x1.c6a1363694289p-3, 0x1.878f30e39d315p-3, \
    0x1.86fd626c9c94dp-3
/* (sin(r) - r) / r^3 in x = r^2 on [0, 2.468]; error below 2^-61.1 */
#define WIDE_SIN_SERIES -0x1.5555555555555p-3, 0x1.11111111110c8p-7, -0x1.a01a01a014d5ap-13, \
    0x1.71de3a529f81p-19, -0x1.ae6454d3b7835p-26, 0x1.6123ccd426244p-33, -0x1.ae43783fba66p-41, \
    0x1.8831a5e3839c7p-49
/* (sin(r) - r) / r^3 in x = r^2 on [0, 0.6171]; error below 2^-57.8 */
#define SIN_SERIES -0x1.5555555555548p-3, 0x1.111111110f73p-7, -0x1.a01a019be9215p-13, \
    0x1.71de35552b07ep-19, -0x1.ae5e4b8380f66p-26, 0x1.5d8b556c35da3p-33
/* (cos(r) - 1) / r^2 in x = r^2 on [0, 0.6171]; error below 2^-53.8 */
#define COS_SERIES -0x1.fffffffffff96p-2, 0x1.555555554f057p-5, -0x1.6c16c16405526p-10, \
    0x1.a019f817f8c2cp-16, -0x1.27df4424dd4cap-22, 0x1.1b8b09f55829dp-29
/* (asin(r) - r) / r^3 in x = r^2 on [0, 0.25]; error below 2^-55.8 */
#define ASIN_SERIES 0x1.555555555539p-3, 0x1.333333336e82cp-4, 0x1.6db6db4278545p-5, \
    0x1.f1c72c39ce963p-6, 0x1.6e89f428f5213p-6, 0x1.1c6be32a825a1p-6, 0x1.c6fda150e5b09p-7, \
    0x1.8ec3de2331257p-7, 0x1.abc75e7355e76p-8, 0x1.3ffa5a7ae99ffp-6, -0x1.09dc64ef0e576p-6, \
    0x1.0570aef3b7f07p-5
/* (atan(r) - r) / r^3 in x = r^2 on [0, 1]; error below 2^-54.5 */
#define ATAN_SERIES -0x1.555555555544cp-2, 0x1.999999998410bp-3, -0x1.2492491fa1ffbp-3, \
    0x1.c71c709e15dcep-4, -0x1.745d0230c56a2p-4, 0x1.3b12b2e656351p-4, -0x1.11089cf098435p-4, \
    0x1.e1781676f8d3dp-5, -0x1.ad32b766e928bp-5, 0x1.7ee3ed99cfc58p-5, -0x1.4f450e647a93ep-5, \
    0x1.1715b94e1b5p-5, -0x1.a7264f5d1f14p-6, 0x1.162be2dcd235dp-6, -0x1.2cf6e32cfc795p-7, \
    0x1.f96b9d9416a8p-9, -0x1.31296249f6a4ep-10, 0x1.d3b981b813739p-13, -0x1.53e47c91b8e88p-16
/* log(erfc(x)) / x on [0, 6]; error below 2^-52.3 */
#define ERF_SERIES -0x1.20dd750429b6dp+0, -0x1.cc48a2e1c7a1bp+0, -0x1.53d7dc36e4759p+0, \
    -0x1.11bfebc0e3adap-1, -0x1.b1fd4b1253d4fp-4, 0x1.6ae4fa2f2c4c1p-17, 0x1.185b9cbaeced3p-8, \
    0x1.48566e75bd54p-11
#define ERF_SERIES_DIVISOR 1, 0x1.077bb9f56ded2p+0, 0x1.026a18b6a4e8dp-1, 0x1.cbf1cf3ad83b3p-4, \
    0x1.21a5c2027ec73p-9, -0x1.15e2dc292aa66p-8, -0x1.48dafbdd17467p-11, 0x1.3d7d4e2678241p-26
/* erfc(x) * e^(x^2) on [0, 27.5]; error below 2^-53.1 */
#define ERFC_SERIES 0x1p+0, 0x1.186b4bad115d4p+1, 0x1.2fe9895ed88fdp+1, 0x1.a282252dd9f5fp+0, \
    0x1.8f8bcf5d82c93p-1, 0x1.111e6a03be483p-2, 0x1.0b5294bf9710ep-4, 0x1.6a7f7d547b7adp-7, \
    0x1.37542e3b06823p-10, 0x1.05cbf2c627fc3p-14
#define ERFC_SERIES_DIVISOR 1, 0x1.a8da062f26375p+1, 0x1.47a72b5ee4007p+2, 0x1.360ff0e9d3e38p+2, \
    0x1.8fe9770c79834p+1, 0x1.70a038794d554p+0, 0x1.ee12b4dd8384dp-2, 0x1.de20c4bf931aep-4, \
    0x1.42296ae7d3f8dp-6, 0x1.13e8722cfdd72p-9, 0x1.d005c3f8dedcbp-14
/* (1 / gamma(1 + x) - 1) / x on [-0.5, 0.5]; error below 2^-54.4 */
#define GAMMA_SERIES 0x1.2788cfc6fb619p-1, -0x1.4fcf4026afa2cp-1, -0x1.5815e8fa270a8p-5, \
    0x1.5512320b43c55p-3, -0x1.59af103c35483p-5, -0x1.3b4af283d927ep-7, 0x1.d919c529e576ap-8, \
    -0x1.31711343744fap-10, -0x1.c36501ba7f5bdp-13, 0x1.0c8aa0872f0c3p-13, -0x1.51cdf84a3fb85p-16, \
    -0x1.501d1183c5b72p-20, 0x1.3014156bef75cp-20, -0x1.afcd95f68de82p-23, 0x1.8e552f29cca16p-28
/* gamma(r) * e^r / r^(r - 1/2) in x = 1 / r on [0, 0.04167]; error below 2^-53.0 */
#define STIRLING_SERIES 0x1.40d931ff62705p+1, 0x1.abcc42a9dce79p-3, 0x1.1d32d6c91e948p-7, \
    -0x1.b878e5fe6707fp-8, -0x1.2e0dafa4579ecp-11, 0x1.04d4ff8159825p-9, -0x1.286ba237ae291p-13
#endif
/* clang-format on */
