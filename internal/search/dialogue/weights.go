package dialogue

// BM25's own.
const (
	saturation   = 1.2
	lengthEffect = 0.75
)

// What a word of the query is worth, beside 1 for most.
const (
	everydayWeight = 0.6
	fragmentWeight = 0.3 // one character of a longer word, in a script without spaces
	nameWeight     = 0.1 // a speaker's name, which others say mostly in greeting
)

// What a message borrows of the words around it.
const (
	fromQuestion = 0.8 // the one before, if that asks something
	fromPrevious = 0.3
	fromNext     = 0.4
	fromFurther  = 0.15 // two away
)

// What adds to a message's score, beside 1 for the best by words.
const (
	sittingWeight = 0.2
	meaningWeight = 1.0
	dateWeight    = 0.1

	beyondMeaning = 0.5 // a score that meaning alone seldom reaches
)

// What scales it.
const (
	speakerBoost = 0.4
	dateBoost    = 1.5
	fadeDays     = 10
	asideWeight  = 0.5
)
