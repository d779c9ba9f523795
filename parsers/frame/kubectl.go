package frame

import (
	"strings"

	"backwake/parsers/envelope"
	"backwake/parsers/kubectl"
)

// offerKubectl takes the first line if it is part of kubectl's output. A record
// is so only inside a description, which may quote anything.
func (f *Framer) offerKubectl(first line, isRecord bool) bool {
	text := envelope.Undecorate(first.text)
	indent := indentOf(text)
	if !f.Kubectl.Describing() {
		f.margin = indent
	}
	if isRecord && indent <= f.margin {
		f.endKubectl()
		return false
	}
	if strings.HasPrefix(first.text, "|") {
		text = strings.ReplaceAll(text, " | ", "   ")
	}
	f.inKubectl = true
	if !f.Kubectl.Line(f.line, text, f.emitKubectl) {
		return false
	}
	if f.Kubectl.Describing() && strings.HasPrefix(text[indent:], "Message:") {
		f.advance(f.terminationMessageEnd(first))
	} else {
		f.advanceLine(first)
	}
	return true
}

// terminationMessageEnd passes over a container's last words, which describe
// prints with no indent, up to the exit code that follows them.
func (f *Framer) terminationMessageEnd(first line) int {
	// The kubelet keeps 4 KiB, and a paste may indent each line.
	const longest = 8 << 10
	for at := first.next; ; {
		next, ok := f.lineAt(at, longest)
		switch text := strings.TrimSpace(envelope.Undecorate(next.text)); {
		case !ok, strings.HasPrefix(text, "Containers:"), strings.HasPrefix(text, "Events:"), strings.HasPrefix(text, "Message:"):
			return first.next
		case strings.HasPrefix(text, "Exit Code:"):
			return at
		}
		at = next.next
	}
}

func (f *Framer) endKubectl() {
	if f.inKubectl {
		f.inKubectl = false
		f.Kubectl.Flush(f.emitKubectl)
	}
}

func (f *Framer) emitKubectl(document kubectl.Document) {
	f.send(Frame{Kind: JSON, Line: document.Line, Text: document.JSON})
}
