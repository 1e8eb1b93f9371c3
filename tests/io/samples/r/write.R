# Wrote the other files in this folder: Rscript write.R

edges <- data.frame(from = c(11, 12, 13), to = c(12, 13, 100000), weight = c(0.5, 1e-5, 2))
friends <- data.frame(a = c("ann lee", "say \"hi\" now", "o'neil"),
                      b = c("say \"hi\" now", "o'neil", "#1, fan"))
points <- data.frame(length = c(0.5, 1, 10.5, 11), width = c(1, 2, 1, 2),
                     kind = c("low", NA, NA, "high"), row.names = c("s1", "s2", "s3", "s4"))
labels <- data.frame(node = c(11L, 100000L), label = c("low", "high"))

for (name in c("edges", "friends", "points", "labels")) {
  table <- get(name)
  write.table(table, paste0(name, ".txt"))
  write.csv(table, paste0(name, ".csv"))
  write.csv2(table, paste0(name, "-csv2.csv"))
  write.table(table, paste0(name, "-unquoted.tsv"), sep = "\t", quote = FALSE)
}
write.table(c(s1 = "low", s4 = "high"), "vector.txt")
write.csv(c(s1 = "low", s4 = "high"), "vector.csv")
write.table(matrix(c(11, 12, 12, 13), 2), "matrix.txt")
nodes <- c("a", "b", "c")
write.table(matrix(c(0, 1, 0, 1, 0, 2, 0, 2, 0), 3, dimnames = list(nodes, nodes)), "adjacency.txt")
