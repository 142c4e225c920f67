/* Edit distance, in which letter case is free and a swap of neighbours is one
 * edit. */
#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "cli/nearest.h"

int
words_index(const char *words, const char *word)
{
	for (int index = 0; *words != '\0'; index++) {
		const size_t len = strcspn(words, "|");

		if (strlen(word) == len && strncasecmp(words, word, len) == 0)
			return index;
		words += len + (words[len] == '|' ? 1 : 0);
	}
	return -1;
}

static bool
alike(char a, char b)
{
	return tolower((unsigned char)a) == tolower((unsigned char)b);
}

static size_t
least(size_t a, size_t b)
{
	return a < b ? a : b;
}

static size_t
edit_distance(const char *a, size_t a_len, const char *b, size_t b_len)
{
	size_t rows[3][NEAREST_MAX] = {{0}};

	for (size_t j = 0; j <= b_len; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= a_len; i++) {
		size_t *row = rows[i % 3];
		const size_t *above = rows[(i + 2) % 3];
		const size_t *two_above = rows[(i + 1) % 3];

		row[0] = i;
		for (size_t j = 1; j <= b_len; j++) {
			row[j] = least(least(row[j - 1], above[j]) + 1,
			    above[j - 1] + (alike(a[i - 1], b[j - 1]) ? 0 : 1));
			if (i > 1 && j > 1 && alike(a[i - 1], b[j - 2]) &&
			    alike(a[i - 2], b[j - 1]))
				row[j] = least(row[j], two_above[j - 2] + 1);
		}
	}
	return rows[a_len % 3][b_len];
}

/* Whether one is the other's beginning or end, as orders is sales.orders'. */
static bool
overlaps(const char *a, size_t a_len, const char *b, size_t b_len)
{
	const size_t len = least(a_len, b_len);

	return len >= 3 &&
	    (strncasecmp(a, b, len) == 0 ||
		strncasecmp(a + a_len - len, b + b_len - len, len) == 0);
}

static void
offer(struct nearest *nearest, const char *word, size_t len)
{
	const size_t typed = strlen(nearest->typed);
	size_t distance;

	if (len >= NEAREST_MAX || typed >= NEAREST_MAX)
		return;
	distance = edit_distance(nearest->typed, typed, word, len);
	if (distance > (typed + 1) / 3 &&
	    !overlaps(nearest->typed, typed, word, len))
		return;
	if (nearest->word[0] != '\0' && distance >= nearest->distance)
		return;
	memcpy(nearest->word, word, len);
	nearest->word[len] = '\0';
	nearest->distance = distance;
}

void
nearest_offer(struct nearest *nearest, const char *word)
{
	offer(nearest, word, strlen(word));
}

void
nearest_offer_list(struct nearest *nearest, const char *words)
{
	while (*words != '\0') {
		const size_t len = strcspn(words, "|");

		offer(nearest, words, len);
		words += len + (words[len] == '|' ? 1 : 0);
	}
}

const char *
nearest_sentence(struct nearest *nearest, const char *prefix)
{
	if (nearest->word[0] == '\0')
		return "";
	(void)snprintf(nearest->sentence, sizeof nearest->sentence,
	    "Did you mean \"%.8s%s\"? ", prefix, nearest->word);
	return nearest->sentence;
}
