/*
 * A number-theoretic transform over BN254's scalar field, three ways. Each takes coefficients in bit-reversed order,
 * and leaves the polynomial's values at the powers of a root of unity.
 */
#include <stdio.h>
#include <string.h>
#include <time.h>

#include "fr.h"

enum { LOG_SIZE = 12, SIZE = 1 << LOG_SIZE, ROWS = SIZE / 8, REPEATS = 20 };

/* The round that joins halves of length h takes its factors from twiddles[h] on: the powers of a root of order 2h. */
static fr_element twiddles[SIZE];
static fr_x8 lane_twiddles[ROWS], same_twiddles[8];

static void plain(fr_element *x)
{
    for (size_t half = 1; half < SIZE; half *= 2)
        for (size_t start = 0; start < SIZE; start += 2 * half)
            for (size_t i = start; i < start + half; i++) {
                fr_element product;
                fr_mul(product, x[i + half], twiddles[half + i - start]);
                fr_sub(x[i + half], x[i], product);
                fr_add(x[i], x[i], product);
            }
}

/* This runs on any CPU, and uses lanes where there are any. Each round converts to lanes and back. */
static void by_many(fr_element *x)
{
    for (size_t half = 1; half < SIZE; half *= 2)
        for (size_t start = 0; start < SIZE; start += 2 * half)
            fr_butterfly_many(x + start, x + start + half, twiddles + half, half);
}

/* The first three rounds of 64 neighbours. They join elements under eight apart, so each eight share a lane. */
static void first_rounds(fr_element *x)
{
    fr_x8 columns[8];
    fr_element column[8];
    for (size_t i = 0; i < 8; i++) {
        for (size_t lane = 0; lane < 8; lane++)
            memcpy(column[lane], x[8 * lane + i], sizeof(fr_element));
        fr_x8_load(columns[i], column);
    }
    for (size_t half = 1; half < 8; half *= 2)
        for (size_t i = 0; i < 8; i++)
            if (!(i & half))
                fr_x8_butterfly(columns[i], columns[i + half], same_twiddles[half + i % half]);
    for (size_t i = 0; i < 8; i++) {
        fr_x8_store(column, columns[i]);
        for (size_t lane = 0; lane < 8; lane++)
            memcpy(x[8 * lane + i], column[lane], sizeof(fr_element));
    }
}

/* This stays on lanes from one round to the next. */
static void on_lanes(fr_element *x)
{
    static fr_x8 rows[ROWS];
    for (size_t start = 0; start < SIZE; start += 64)
        first_rounds(x + start);
    for (size_t row = 0; row < ROWS; row++)
        fr_x8_load(rows[row], x + 8 * row);
    for (size_t half = 1; half < ROWS; half *= 2)
        for (size_t start = 0; start < ROWS; start += 2 * half)
            for (size_t i = 0; i < half; i++)
                fr_x8_butterfly(rows[start + i], rows[start + half + i], lane_twiddles[half + i]);
    for (size_t row = 0; row < ROWS; row++)
        fr_x8_store(x + 8 * row, rows[row]);
}

static void make_twiddles(void)
{
    fr_element root;
    fr_from_uint(root, 5);
    fr_to_order_2_28(root, root);
    for (size_t half = (size_t)1 << 27; half; half /= 2) {
        for (size_t i = 0; half < SIZE && i < half; i++)
            fr_mul(twiddles[half + i], i ? twiddles[half + i - 1] : fr_one, i ? root : fr_one);
        fr_sqr(root, root);
    }
    if (!fr_x8_supported())
        return;
    for (size_t row = 0; row < ROWS; row++)
        fr_x8_load(lane_twiddles[row], twiddles + 8 * row);
    for (size_t i = 1; i < 8; i++) {
        fr_element same[8];
        for (size_t lane = 0; lane < 8; lane++)
            memcpy(same[lane], twiddles[i], sizeof(fr_element));
        fr_x8_load(same_twiddles[i], same);
    }
}

static size_t reversed(size_t index)
{
    size_t result = 0;
    for (int bit = 0; bit < LOG_SIZE; bit++)
        result = 2 * result + ((index >> bit) & 1);
    return result;
}

static fr_element coefficients[SIZE], wanted[SIZE], values[SIZE];

/* Whether the plain transform has the polynomial's value at the root itself, by Horner's rule. */
static int is_a_transform(void)
{
    fr_element value = {0};
    for (size_t degree = SIZE; degree--;) {
        fr_mul(value, value, twiddles[SIZE / 2 + 1]);
        fr_add(value, value, coefficients[reversed(degree)]);
    }
    return fr_equal(value, wanted[1]);
}

static int agrees(const char *name, void (*transform)(fr_element *))
{
    clock_t best = 0;
    for (int repeat = 0; repeat < REPEATS; repeat++) {
        memcpy(values, coefficients, sizeof values);
        clock_t start = clock();
        transform(values);
        clock_t time = clock() - start;
        best = repeat && best < time ? best : time;
    }
    int is_right = !memcmp(values, wanted, sizeof values);
    printf("%-18s %-5s %5.0f us\n", name, is_right ? "right" : "WRONG", 1e6 * (double)best / CLOCKS_PER_SEC);
    return is_right;
}

int main(void)
{
    make_twiddles();
    fr_from_uint(coefficients[0], 2);
    for (size_t i = 1; i < SIZE; i++) {
        fr_sqr(coefficients[i], coefficients[i - 1]);
        fr_add(coefficients[i], coefficients[i], fr_one);
    }
    memcpy(wanted, coefficients, sizeof wanted);
    plain(wanted);
    int is_right = is_a_transform() && agrees("plain", plain) && agrees("fr_butterfly_many", by_many);
    if (fr_x8_supported())
        is_right = is_right && agrees("fr_x8_butterfly", on_lanes);
    else
        puts("This CPU has no AVX-512 IFMA.");
    return !is_right;
}
