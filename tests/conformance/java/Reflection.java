import java.lang.reflect.Field;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.util.Arrays;
import java.util.function.Function;
import java.util.stream.Stream;
import org.apache.kafka.streams.processor.StateStore;

/** Reaches private members. One that is missing is an Error, so that it ends the whole run. */
final class Reflection {
  /** Stands in for a method. `original` makes the real call. */
  interface Interceptor {
    Object call(Object[] arguments, Function<Object[], Object> original);
  }

  private Reflection() {}

  @SuppressWarnings("unchecked")
  static <T> T get(Object owner, String name) {
    try {
      return (T) field(owner, name).get(owner);
    } catch (IllegalAccessException error) {
      throw new AssertionError(error);
    }
  }

  static void set(Object owner, String name, Object value) {
    try {
      field(owner, name).set(owner, value);
    } catch (IllegalAccessException error) {
      throw new AssertionError(error);
    }
  }

  static Object call(Object owner, String name, Object... arguments) {
    Method method =
        classesOf(owner)
            .flatMap(type -> Arrays.stream(type.getDeclaredMethods()))
            .filter(each -> each.getName().equals(name))
            .findFirst()
            .orElseThrow(() -> new NoSuchMethodError(name));
    return invoke(owner, method, arguments);
  }

  /** Diverts the calls of `methodName` that `owner` makes on its field of an interface type. */
  static void intercept(Object owner, String name, String methodName, Interceptor interceptor) {
    Class<?> type = field(owner, name).getType();
    set(owner, name, proxy(type, get(owner, name), methodName, interceptor));
  }

  /** Passes all calls on to `target`, and those of `methodName` through `interceptor`. */
  static Object proxy(Class<?> type, Object target, String methodName, Interceptor interceptor) {
    InvocationHandler handler =
        (proxy, method, arguments) ->
            method.getName().equals(methodName)
                ? interceptor.call(arguments, changed -> invoke(target, method, changed))
                : invoke(target, method, arguments);
    return Proxy.newProxyInstance(type.getClassLoader(), new Class<?>[] {type}, handler);
  }

  /** `owner`, and then each store that the one before it wraps or adapts. */
  static Stream<Object> storeLayers(Object owner) {
    return Stream.iterate(owner, layer -> layer != null, Reflection::storeWithin);
  }

  private static Object storeWithin(Object owner) {
    return classesOf(owner)
        .flatMap(type -> Arrays.stream(type.getDeclaredFields()))
        .filter(each -> StateStore.class.isAssignableFrom(each.getType()))
        .findFirst()
        .<Object>map(each -> get(owner, each.getName()))
        .orElse(null);
  }

  private static Object invoke(Object owner, Method method, Object[] arguments) {
    try {
      method.setAccessible(true);
      return method.invoke(owner, arguments);
    } catch (InvocationTargetException error) {
      if (error.getCause() instanceof RuntimeException thrown) throw thrown;
      throw new AssertionError(error.getCause());
    } catch (IllegalAccessException error) {
      throw new AssertionError(error);
    }
  }

  private static Field field(Object owner, String name) {
    Field field =
        classesOf(owner)
            .flatMap(type -> Arrays.stream(type.getDeclaredFields()))
            .filter(each -> each.getName().equals(name))
            .findFirst()
            .orElseThrow(() -> new NoSuchFieldError(name));
    field.setAccessible(true);
    return field;
  }

  private static Stream<Class<?>> classesOf(Object owner) {
    return Stream.<Class<?>>iterate(owner.getClass(), type -> type != null, Class::getSuperclass);
  }
}
