package migrations

import (
	"fmt"
	"regexp"
	"strconv"
	"time"

	"github.com/outboxgen/outboxgen/schema"
)

var versioned = regexp.MustCompile(`^(\d+)_.*\.(sql|go)$`)

// versions hands out numbers that follow a directory's highest, in its style.
type versions struct {
	last  uint64
	width int
	now   time.Time
}

// after starts from the highest number among the files called names.
func after(names []string, format schema.MigrationFormat, now time.Time) *versions {
	// These are the widths of each tool's own sequential numbers.
	v := &versions{width: 5, now: now.UTC()}
	if format == schema.GolangMigrate {
		v.width = 6
	}
	for _, name := range names {
		if match := versioned.FindStringSubmatch(name); match != nil {
			if number, err := strconv.ParseUint(match[1], 10, 64); err == nil && number >= v.last {
				v.last, v.width = number, len(match[1])
			}
		}
	}
	return v
}

func (v *versions) next() string {
	v.last = v.successor()
	return fmt.Sprintf("%0*d", v.width, v.last)
}

// successor follows a timestamp with the present, since a tool passes over, or
// refuses, a version below one that it has applied from another branch.
func (v *versions) successor() uint64 {
	digits := strconv.FormatUint(v.last, 10)
	for layout, step := range map[string]time.Duration{"20060102150405": time.Second, "200601021504": time.Minute} {
		if at, err := time.Parse(layout, digits); err == nil {
			later, _ := strconv.ParseUint(at.Add(step).Format(layout), 10, 64)
			present, _ := strconv.ParseUint(v.now.Format(layout), 10, 64)
			return max(later, present)
		}
	}
	for _, unix := range []int64{v.now.Unix(), v.now.UnixMilli(), v.now.UnixNano()} {
		if len(strconv.FormatInt(unix, 10)) == len(digits) {
			return max(v.last+1, uint64(unix))
		}
	}
	return v.last + 1
}
