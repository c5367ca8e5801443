package sheet

import (
	"fmt"
	"html"
	"math"
	"strings"
	"unicode"
)

// The chart's geometry, in pixels.
const (
	chartWidth, barsLeft, barsWidth = 760, 270, 430
	chartTop, rowHeight, familyGap  = 72, 15, 9
)

// Chart draws the speed-ups as an SVG picture: a bar a problem, growing from 1x on a scale of doublings.
func (out *Sheet) Chart(title string) string {
	rs := out.ratios()
	const faster, slower = "#1a7f64", "#c4552d"
	low, high := -1.0, 1.0 // in doublings
	for _, r := range rs {
		low, high = min(low, math.Floor(math.Log2(r.speedup()))), max(high, math.Ceil(math.Log2(r.speedup())))
	}
	low, high = max(low, -10), min(high, 10)
	x := func(speedup float64) float64 {
		return barsLeft + barsWidth*(min(max(math.Log2(speedup), low), high)-low)/(high-low)
	}
	families := rs.families()
	bottom := chartTop + len(rs)*rowHeight + (len(families)-1)*familyGap

	var svg strings.Builder
	text := func(x float64, y int, style, words string) {
		printable := strings.Map(func(r rune) rune {
			if !unicode.IsGraphic(r) {
				return ' '
			}
			return r
		}, words)
		fmt.Fprintf(&svg, "<text x=\"%.1f\" y=\"%d\" %s>%s</text>\n", x, y, style, html.EscapeString(printable))
	}
	fmt.Fprintf(&svg, `<svg xmlns="http://www.w3.org/2000/svg" width="%d" height="%d" viewBox="0 0 %[1]d %[2]d" font-family="sans-serif" font-size="11" fill="#24292f">`+"\n", chartWidth, bottom+14)
	svg.WriteString(`<rect width="100%" height="100%" fill="white"/>` + "\n")
	text(12, 24, `font-size="15" font-weight="bold"`, title)
	text(12, 42, `fill="#57606a"`, fmt.Sprintf("geometric mean %.2fx over %d problems; longer to the right is faster", rs.mean(), len(rs)))
	for doublings := low; doublings <= high; doublings++ {
		at, stroke := x(math.Exp2(doublings)), "#d8dee4"
		if doublings == 0 {
			stroke = "#57606a"
		}
		fmt.Fprintf(&svg, "<path d=\"M%.1f %dV%d\" stroke=%q/>\n", at, chartTop-4, bottom+2, stroke)
		text(at, chartTop-9, `text-anchor="middle" fill="#57606a"`, fmt.Sprintf("%.4gx", math.Exp2(doublings)))
	}
	y := chartTop
	for _, family := range families {
		text(12, y+11, `font-weight="bold"`, fmt.Sprintf("%s %.2fx", family[0].family(), family.mean()))
		for _, r := range family {
			from, to, colour := x(1), x(r.speedup()), faster
			if to < from {
				from, to, colour = to, from, slower
			}
			text(barsLeft-8, y+11, `text-anchor="end"`, strings.TrimPrefix(r.Name, r.family()+"/"))
			fmt.Fprintf(&svg, "<rect x=\"%.1f\" y=\"%d\" width=\"%.1f\" height=\"%d\" fill=%q/>\n", from, y+2, to-from, rowHeight-4, colour)
			text(to+5, y+11, `fill="#57606a"`, fmt.Sprintf("%.2f", r.speedup()))
			y += rowHeight
		}
		y += familyGap
	}
	return svg.String() + "</svg>\n"
}
