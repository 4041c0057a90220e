import java.util.Arrays;
import java.util.Collections;
import java.util.stream.Collectors;
import java.util.zip.ZipFile;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.Opcodes;
import org.objectweb.asm.Type;
import org.objectweb.asm.tree.ClassNode;
import org.objectweb.asm.tree.MethodNode;
import org.objectweb.asm.tree.VarInsnNode;
import org.objectweb.asm.tree.analysis.Analyzer;
import org.objectweb.asm.tree.analysis.AnalyzerException;
import org.objectweb.asm.tree.analysis.SourceInterpreter;

/**
 * Counts store-to-load pairs of locals with ASM's analyser. Given a jar, it prints each method's
 * count and name. Given also a number of rounds, it prints each round's total and seconds.
 */
public class StoreToLoad {
  public static void main(String[] args) throws Exception {
    if (args.length == 1) {
      analyse(args[0], true);
      return;
    }
    for (int round = 0; round < Integer.parseInt(args[1]); round++) {
      long start = System.nanoTime();
      long total = analyse(args[0], false);
      System.out.println(total + " " + (System.nanoTime() - start) / 1e9);
    }
  }

  static long analyse(String path, boolean print) throws Exception {
    long total = 0;
    try (ZipFile jar = new ZipFile(path)) {
      for (var entry : Collections.list(jar.entries())) {
        if (!entry.getName().endsWith(".class")) continue;
        ClassNode owner = new ClassNode();
        new ClassReader(jar.getInputStream(entry))
            .accept(owner, ClassReader.SKIP_DEBUG | ClassReader.SKIP_FRAMES);
        for (MethodNode method : owner.methods) {
          if (method.instructions.size() == 0) continue;
          long pairs = pairs(owner, method);
          total += pairs;
          if (print) System.out.println(pairs + " " + name(owner, method));
        }
      }
    }
    return total;
  }

  static long pairs(ClassNode owner, MethodNode method) throws AnalyzerException {
    var frames = new Analyzer<>(new SourceInterpreter()).analyze(owner.name, method);
    long pairs = 0;
    for (int at = 0; at < frames.length; at++) {
      if (frames[at] != null
          && method.instructions.get(at) instanceof VarInsnNode load
          && load.getOpcode() <= Opcodes.ALOAD) {
        pairs += frames[at].getLocal(load.var).insns.size();
      }
    }
    return pairs;
  }

  static String name(ClassNode owner, MethodNode method) {
    String parameters =
        Arrays.stream(Type.getArgumentTypes(method.desc))
            .map(Type::getClassName)
            .collect(Collectors.joining(","));
    String result = Type.getReturnType(method.desc).getClassName();
    return owner.name.replace('/', '.') + "." + method.name + "(" + parameters + ")"
        + (result.equals("void") ? "" : ":" + result);
  }
}
