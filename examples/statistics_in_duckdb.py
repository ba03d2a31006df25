"""How each pairing of skills fares at Connect Four, in SQL. Needs duckdb."""

import duckdb

import connectgen

games = connectgen.generate("connect4", 50_000, player="shuffle", seed=1)

# For files, write FROM 'games.parquet', or FROM 'folder/*.parquet'.
duckdb.sql("""
    SELECT skill_x, skill_o, count(*) AS games,
           round(100 * avg((result + 1) / 2), 1) AS x_score,
           round(avg(plies), 1) AS mean_plies
    FROM games GROUP BY ALL ORDER BY ALL
""").show(max_rows=25)
