package eval

import (
	"math"

	"github.com/assay-agent/assay/internal/trust"
)

const z = 1.959964

// Figure is a mean with its 95% interval, which is null for too few cases.
type Figure struct {
	Mean     float64     `json:"mean"`
	Interval *[2]float64 `json:"interval"`
}

// rate has Wilson's interval.
func rate(passes, total int) Figure {
	tally := trust.Tally{Passes: passes, Fails: total - passes}
	lower, upper := tally.Bounds()
	return Figure{tally.Rate(), &[2]float64{lower, upper}}
}

// pairedRate is a difference of two rates on the same cases. It has Agresti and
// Min's interval, which stays wide when few cases or none disagree.
func pairedRate(wins, losses, total int) Figure {
	w, l, n := float64(wins)+0.5, float64(losses)+0.5, float64(total)+2
	centre, spread := (w-l)/n, z*math.Sqrt(w+l-(w-l)*(w-l)/n)/n
	return Figure{float64(wins-losses) / float64(total), &[2]float64{max(centre-spread, -1), min(centre+spread, 1)}}
}

// mean has Student's interval.
func mean(values []float64) Figure {
	var sum, squares float64
	for _, value := range values {
		sum += value
	}
	n := float64(len(values))
	figure := Figure{Mean: sum / n}
	for _, value := range values {
		squares += (value - figure.Mean) * (value - figure.Mean)
	}
	if n > 1 {
		spread := student(len(values)-1) * math.Sqrt(squares/(n-1)/n)
		figure.Interval = &[2]float64{figure.Mean - spread, figure.Mean + spread}
	}
	return figure
}

// student is the 97.5th percentile of the t distribution. Past the table, its series is right to three figures.
func student(freedom int) float64 {
	if table := []float64{12.706, 4.303, 3.182, 2.776, 2.571}; freedom <= len(table) {
		return table[freedom-1]
	}
	v, power := float64(freedom), func(n float64) float64 { return math.Pow(z, n) }
	return z + (power(3)+z)/(4*v) + (5*power(5)+16*power(3)+3*z)/(96*v*v) + (3*power(7)+19*power(5)+17*power(3)-15*z)/(384*v*v*v)
}
