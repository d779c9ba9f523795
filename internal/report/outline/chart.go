package outline

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"backwake/schema"
)

// The size of a chart's plot, in characters.
const (
	ChartWidth  = 64
	chartHeight = 3
)

// blocks fill a character cell from the bottom, an eighth at a time.
var blocks = []rune(" ▁▂▃▄▅▆▇█")

// Chart is a count over time, drawn in block characters.
type Chart struct {
	// Rows run from the top, and each has its part of the axis in Labels.
	Labels, Rows [chartHeight]string
	// Times goes below, and has the times of the first and the last change.
	Times string
}

// NewChart draws a series, unless there is none or its count never changes.
func NewChart(series *schema.Series, width int) (Chart, bool) {
	if series == nil || len(series.Points) < 2 {
		return Chart{}, false
	}
	points := series.Points
	byValue := func(a, b schema.Point) int { return cmp.Compare(a.Value, b.Value) }
	low, high := slices.MinFunc(points, byValue).Value, slices.MaxFunc(points, byValue).Value
	first, last := points[0].Time, points[len(points)-1].Time
	if low == high || !last.After(first) {
		return Chart{}, false
	}
	labels := [chartHeight]string{0: fmt.Sprintf("%s %d", series.Lane, high), chartHeight - 1: strconv.Itoa(low)}
	from, to := clock(&first, nil), clock(&last, &first)
	chart := Chart{Times: fmt.Sprintf("%*s  %s %*s", len(labels[0]), "", from, max(width-len(from)-1, 0), to)}
	values := sample(points, width)
	for i := range chartHeight {
		chart.Labels[i] = fmt.Sprintf("%*s │", len(labels[0]), labels[i])
		chart.Rows[i] = plotRow(values, low, high, chartHeight-1-i)
	}
	return chart, true
}

// Lines gives the chart with no styling.
func (c Chart) Lines() []string {
	var lines []string
	for i, row := range c.Rows {
		lines = append(lines, c.Labels[i]+row)
	}
	return append(lines, c.Times)
}

// plotRow draws the row that has the given number of rows below it.
func plotRow(values []int, low, high, below int) string {
	eighths := len(blocks) - 1
	var row strings.Builder
	for _, value := range values {
		level := 1 + (value-low)*(chartHeight*eighths-1)/(high-low)
		row.WriteRune(blocks[min(max(level-below*eighths, 0), eighths)])
	}
	return strings.TrimRight(row.String(), " ")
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
