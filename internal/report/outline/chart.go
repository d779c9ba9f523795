package outline

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"backwake/schema"
)

// blocks fill a character cell from the bottom, an eighth at a time.
var blocks = []rune(" ▁▂▃▄▅▆▇█")

// Chart is a count over time, drawn in block characters.
type Chart struct {
	// Name says what is counted.
	Name      string
	Low, High int
	// Rows run from the top, and are all of one width.
	Rows []string
	// From and To are the times of the first and the last change.
	From, To string
}

// NewChart draws a series, unless there is none or its count never changes.
func NewChart(series *schema.Series, width, height int) (Chart, bool) {
	if series == nil || len(series.Points) < 2 {
		return Chart{}, false
	}
	byValue := func(a, b schema.Point) int { return cmp.Compare(a.Value, b.Value) }
	first, last := series.Points[0].Time, series.Points[len(series.Points)-1].Time
	chart := Chart{
		Name: string(series.Lane),
		Low:  slices.MinFunc(series.Points, byValue).Value,
		High: slices.MaxFunc(series.Points, byValue).Value,
		From: clock(&first, nil),
		To:   clock(&last, &first),
	}
	if chart.Low == chart.High || !last.After(first) {
		return Chart{}, false
	}
	values := sample(series.Points, width)
	eighths := len(blocks) - 1
	for row := height - 1; row >= 0; row-- {
		var line strings.Builder
		for _, value := range values {
			level := 1 + (value-chart.Low)*(height*eighths-1)/(chart.High-chart.Low)
			line.WriteRune(blocks[min(max(level-row*eighths, 0), eighths)])
		}
		chart.Rows = append(chart.Rows, line.String())
	}
	return chart, true
}

// sample gives each column a value: of those that it spans, the furthest from
// the column before, so that a short spike or dip still shows. The outer
// columns hold the first and the last value.
func sample(points []schema.Point, width int) []int {
	start, span := points[0].Time, points[len(points)-1].Time.Sub(points[0].Time)
	inner := width - 2
	values := []int{points[0].Value}
	held, next := points[0].Value, 1
	for column := 1; column <= inner; column++ {
		end := start.Add(time.Duration(float64(span) * float64(column) / float64(inner)))
		before, value := values[column-1], held
		for ; next < len(points) && !points[next].Time.After(end); next++ {
			held = points[next].Value
			if distance(held, before) > distance(value, before) {
				value = held
			}
		}
		values = append(values, value)
	}
	return append(values, points[len(points)-1].Value)
}

func distance(a, b int) int {
	return max(a-b, b-a)
}
