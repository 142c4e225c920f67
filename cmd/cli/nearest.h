/* Known words, and the one that a mistyped word was probably meant to be. */
#ifndef CLI_NEAREST_H
#define CLI_NEAREST_H

#include <stddef.h>

#define NEAREST_MAX 160

/* The place of a word in "no|yes|skip", in any letter case, or -1. */
int words_index(const char *words, const char *word);

/* Starts zeroed but for `typed`. */
struct nearest {
	const char *typed;
	char word[NEAREST_MAX]; /* "" until one is near enough */
	size_t distance;
	char sentence[NEAREST_MAX + 32];
};

void nearest_offer(struct nearest *nearest, const char *word);
/* Offers each word of "no|yes|skip". */
void nearest_offer_list(struct nearest *nearest, const char *words);
/* `Did you mean "WORD"? `, with `prefix` before the word, or else "". */
const char *nearest_sentence(struct nearest *nearest, const char *prefix);

#endif
