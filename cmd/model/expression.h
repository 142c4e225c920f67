/* What can be told of SQL without knowing its dialect. */
#ifndef MODEL_EXPRESSION_H
#define MODEL_EXPRESSION_H

#include <stdbool.h>
#include <stdint.h>

/* Cuts the text at -- or at one of `marks`, outside quotes. */
void expression_uncomment(char *sql, const char *marks);
/* Whether its quotes and brackets close, and it has no semicolon outside them.
 */
bool expression_is_whole(const char *sql);
/* Whether it has that name, quoted or not, in any letter case, other than as a
 * function's. */
bool expression_names(const char *sql, const char *name);
/* Whether that name stands right beside a number in a comparison, or before
 * BETWEEN or IN and a number. */
bool expression_compares_to_number(const char *sql, const char *name);
/* Whether it has that string, in any letter case. */
bool expression_quotes(const char *sql, const char *text);
/* Goes on with a hash that is blind to spacing and to the case of keywords. */
uint64_t expression_hash(uint64_t hash, const char *sql);

#endif
