package store

// Convert returns what one makes of each of the rows.
func Convert[From, To any](rows []From, one func(From) To) []To {
	converted := make([]To, len(rows))
	for i, row := range rows {
		converted[i] = one(row)
	}
	return converted
}
