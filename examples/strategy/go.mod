module example.com/strategy

go 1.26.0
