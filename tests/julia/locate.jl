# Prints the file from which each project that is given would load the package Family.
for project::String in ARGS
    Base.set_active_project(project)
    println(Base.locate_package(Base.identify_package("Family")))
end
