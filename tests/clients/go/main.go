// Runs the steps of scenario.py with Snowflake's Go driver.
package main

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"log"
	"net/url"
	"os"

	sf "github.com/snowflakedb/gosnowflake/v2"
)

type settings struct {
	Host, Account, User, Password, Database, Schema string
	Port                                            int
	PrivateKey                                      string `json:"private_key_der"`
	Options                                         map[string]string
}

type step struct {
	Kind, SQL string
	Binds     []any
}

type scenario struct {
	Connection       settings
	Steps            []step
	AwaitCancellable string `json:"await_cancellable"`
}

type table = [][]*string

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func connect(s settings, parameters url.Values) (*sql.DB, *sql.Conn) {
	parameters.Set("account", s.Account)
	for name, value := range s.Options {
		parameters.Set(name, value)
	}
	dsn := fmt.Sprintf("%s:%s@%s:%d/%s/%s?%s",
		s.User, s.Password, s.Host, s.Port, s.Database, s.Schema, parameters.Encode())
	db := must(sql.Open("snowflake", dsn))
	return db, must(db.Conn(context.Background()))
}

func query(ctx context.Context, conn *sql.Conn, text string, binds ...any) (table, error) {
	rows, err := conn.QueryContext(ctx, text, binds...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	result := table{}
	for more := true; more; more = rows.NextResultSet() {
		for rows.Next() {
			row := make([]*string, len(must(rows.Columns())))
			targets := make([]any, len(row))
			for i := range row {
				targets[i] = &row[i]
			}
			if err := rows.Scan(targets...); err != nil {
				return nil, err
			}
			result = append(result, row)
		}
	}
	return result, rows.Err()
}

func batch(conn *sql.Conn, s step) (table, error) {
	var arrays []any
	for column := range s.Binds[0].([]any) {
		var values []int
		for _, row := range s.Binds {
			values = append(values, int(row.([]any)[column].(float64)))
		}
		arrays = append(arrays, must(sf.Array(&values)))
	}
	result, err := conn.ExecContext(context.Background(), s.SQL, arrays...)
	if err != nil {
		return nil, err
	}
	count := fmt.Sprint(must(result.RowsAffected()))
	return table{{&count}}, nil
}

func run(db *sql.DB, conn *sql.Conn, s step, awaitCancellable string) (table, error) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	switch s.Kind {
	case "batch":
		return batch(conn, s)
	case "async":
		ctx = sf.WithAsyncMode(ctx)
	case "multiple":
		ctx = sf.WithMultiStatement(ctx, 2)
	case "cancel":
		go func() {
			must(db.Exec(awaitCancellable)) // In a second session: database/sql does not share one.
			cancel()
		}()
	}
	return query(ctx, conn, s.SQL, s.Binds...)
}

func main() {
	var input scenario
	if err := json.NewDecoder(os.Stdin).Decode(&input); err != nil {
		log.Fatal(err)
	}
	db, conn := connect(input.Connection, url.Values{})
	var outcomes []map[string]any
	for _, s := range input.Steps {
		if s.Kind == "login" {
			conn.Close()
			db.Close()
			keyPair := url.Values{"authenticator": {"SNOWFLAKE_JWT"}, "privateKey": {input.Connection.PrivateKey}}
			db, conn = connect(input.Connection, keyPair)
			outcomes = append(outcomes, map[string]any{"rows": table{}})
		} else if rows, err := run(db, conn, s, input.AwaitCancellable); err != nil {
			outcomes = append(outcomes, map[string]any{"error": err.Error()})
		} else {
			outcomes = append(outcomes, map[string]any{"rows": rows})
		}
	}
	conn.Close()
	db.Close()
	fmt.Println(string(must(json.Marshal(outcomes))))
}
