/* ---- Curves are over F_p ---- */

typedef fp element;

#define add fp_add
#define sub fp_sub
#define mul fp_mul
#define sqr fp_sqr
#define copy fp_copy
#define cswap fp_cswap
#define is_zero fp_is_zero
