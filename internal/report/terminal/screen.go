package terminal

import (
	"io"
	"os"
	"strconv"

	"charm.land/lipgloss/v2"
	"github.com/charmbracelet/colorprofile"
	"golang.org/x/term"
)

const (
	// proseWidth is as long as a line of sentences gets, however wide the screen.
	proseWidth = 104
	// pipeWidth is the room that tables have in a file or a pipe.
	pipeWidth    = 140
	minimumWidth = 40
)

// Screen is what the output can show.
type Screen struct {
	Width  int
	Colour bool
}

// Detect reads the size of w and the environment. It sends the terminal
// nothing, since a query would race with the user's typing.
func Detect(w io.Writer) Screen {
	screen := Screen{Width: pipeWidth}
	screen.Colour = os.Getenv("NO_COLOR") == "" && colorprofile.Detect(w, os.Environ()) >= colorprofile.ANSI
	if file, ok := w.(interface{ Fd() uintptr }); ok {
		if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
			screen.Width = width
		}
	}
	if width, err := strconv.Atoi(os.Getenv("COLUMNS")); err == nil && width > 0 {
		screen.Width = width
	}
	return screen
}

// styles use only the basic colours, which every theme makes readable.
type styles struct {
	plain, strong, faint, problem, fine, accent lipgloss.Style
}

func newStyles(colour bool) styles {
	if !colour {
		return styles{}
	}
	plain := lipgloss.NewStyle()
	return styles{
		strong:  plain.Bold(true),
		faint:   plain.Faint(true),
		problem: plain.Bold(true).Foreground(lipgloss.Red),
		fine:    plain.Bold(true).Foreground(lipgloss.Green),
		accent:  plain.Foreground(lipgloss.Cyan),
	}
}
