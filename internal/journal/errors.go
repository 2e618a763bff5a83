package journal

import (
	"errors"
	"fmt"
)

// The errors that callers tell apart, with errors.Is.
var (
	// ErrReplaced means that another owner has written to the log.
	ErrReplaced = errors.New("another node owns the log")
	// ErrDamaged means that something which was saved cannot be read back.
	ErrDamaged = errors.New("the saved data is damaged")
	// ErrNewer means that the data needs a later version of this program.
	ErrNewer = errors.New("the data was saved by a newer duovar")
	// ErrRefused means that JetStream will not store the log, most often for want of space.
	ErrRefused = errors.New("JetStream refuses to store the log")
	// ErrNotEmpty means that a restore would overwrite something.
	ErrNotEmpty = errors.New("there is already saved data here")
)

func damaged(format string, args ...any) error {
	return fmt.Errorf("%w: %s", ErrDamaged, fmt.Sprintf(format, args...))
}
