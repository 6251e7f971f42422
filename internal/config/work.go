package config

// Work says where the queue is.
type Work struct {
	DatabaseURL string // of PostgreSQL; empty for the home's own file
}

func (w *Work) fields() []field {
	return []field{
		{"work.database_url", stringValue{&w.DatabaseURL, nil}, "a PostgreSQL database, through which other machines take jobs"},
	}
}
