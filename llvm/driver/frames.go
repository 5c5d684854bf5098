package driver

import (
	"encoding/binary"
	"fmt"
	"maps"
	"os"
	"regexp"
	"strconv"
	"strings"
)

// A back end may allocate registers otherwise than clang, whose reports of stack frames must then be put right.

// frameFlags have clang report the sizes of stack frames.
var frameFlags = []string{"-stack-usage-file", warnOfFrames + "*"}

const (
	warnOfFrames = "-fwarn-stack-size="
	// listFrames has a frameEntry follow each function whose frame has a fixed size.
	listFrames = "-fstack-size-section"
)

var (
	// frameEntry matches a section with a function's address, then the size of its frame in ULEB128.
	frameEntry = regexp.MustCompile(`\t\.section\t\.stack_sizes,.*\n.*\n\t\.(?:byte\t(\d+)|ascii\t(".*")).*\n`)
	// frameOwner matches the start of a function, but not of its local alias, or a frameEntry.
	frameOwner = regexp.MustCompile(`\t\.type\t"?([^".][^",]*)"?,[@%]function|` + frameEntry.String())
	usageLine  = regexp.MustCompile(`(?m)([^:\n]+)\t\d+\tstatic$`)
)

// frames holds the bytes of each function's frame.
type frames map[string]uint64

func readFrames(assembly []byte) frames {
	sizes, function := frames{}, ""
	for _, match := range frameOwner.FindAllSubmatch(assembly, -1) {
		name, short, long := string(match[1]), string(match[2]), string(match[3])
		switch {
		case name != "":
			function = name
		case short != "":
			sizes[function], _ = strconv.ParseUint(short, 10, 8)
		default:
			encoded, _ := strconv.Unquote(long)
			sizes[function], _ = binary.Uvarint([]byte(encoded))
		}
	}
	return sizes
}

// drawSameWarnings reports whether two sets of frames are alike wherever one passes a job's limit.
func (f frames) drawSameWarnings(other frames, j job) bool {
	text, isLimited := strings.CutPrefix(firstOf(j, []string{warnOfFrames + "*"}), warnOfFrames)
	limit, _ := strconv.ParseUint(text, 10, 64)
	return !isLimited || maps.Equal(f.above(limit), other.above(limit))
}

func (f frames) above(limit uint64) frames {
	large := maps.Clone(f)
	maps.DeleteFunc(large, func(_ string, size uint64) bool { return size <= limit })
	return large
}

// correctUsageFile puts the frames into the file that a job wrote for -fstack-usage, if it wrote one.
func (f frames) correctUsageFile(j job) error {
	path := j.flags().value("-stack-usage-file")
	if path == "" || len(f) == 0 {
		return nil
	}
	text, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	text = usageLine.ReplaceAllFunc(text, func(line []byte) []byte {
		function, _, _ := strings.Cut(string(line), "\t")
		if size, known := f[function]; known {
			return fmt.Appendf(nil, "%s\t%d\tstatic", function, size)
		}
		return line
	})
	return os.WriteFile(path, text, 0o666)
}
