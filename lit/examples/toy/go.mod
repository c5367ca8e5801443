module example.com/toy-opt

go 1.26.8
