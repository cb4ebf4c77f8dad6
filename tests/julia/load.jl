# Loads the packages named on the command line from the current folder, each after a line with its
# name on standard error, so that Julia's warnings of overwrites can be told apart.

push!(LOAD_PATH, pwd())

for name in ARGS
    println(stderr, "loading ", name)
    Base.require(Main, Symbol(name))
end
