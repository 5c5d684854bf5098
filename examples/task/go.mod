module example.com/task

go 1.26.0
