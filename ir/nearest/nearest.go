// Package nearest suggests what a mistyped name was meant to be.
package nearest

// Hint returns "; did you mean 'x'?" for the closest of known, or "" if none is close.
func Hint(name string, known []string) string {
	const mostEdits = 3
	best, least := "", min(len(name)/3, mostEdits)+1
	for _, candidate := range known {
		if gap := len(name) - len(candidate); max(gap, -gap) < least {
			if d := distance(name, candidate); d < least {
				best, least = candidate, d
			}
		}
	}
	if best == "" {
		return ""
	}
	return "; did you mean '" + best + "'?"
}

// distance counts the insertions, deletions and substitutions that turn a into b.
func distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
